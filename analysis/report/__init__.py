"""The output folder of an analysis: report, results, tables and figures."""
