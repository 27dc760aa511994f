// Package ship tests what is shipped beside the program, with the programs that
// users run it with: the rules, the Alertmanager example, the dashboards and the chart.
package ship
