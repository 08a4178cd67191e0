"""Output files of a fit: the HTML report, CSV tables, figures and the topic map."""
