"""From racks to a training cluster: fabric, storage, failures and jobs. docs/cluster.md gives the formulas."""
