"""The suffixes of tables and graphs. Their readers import pandas, and a picture need not wait."""

TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".edges", ".edgelist")
NETWORKS = (".gml", ".graphml")
H5AD = ".h5ad"
