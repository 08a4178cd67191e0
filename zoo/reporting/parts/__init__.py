"""The values of each part of the report. Its markup is in zoo/reporting/templates/report."""
