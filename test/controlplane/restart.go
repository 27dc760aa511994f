package controlplane

// RestartAPIServer kills the API server and starts it again. The flags stay for later starts too.
func (c *Cluster) RestartAPIServer(flags ...string) {
	c.t.Helper()
	c.StopAPIServer()
	c.apiServerArgs = append(c.apiServerArgs, flags...)
	c.StartAPIServer()
}
