"""What analysts get besides the tables of a load: history, reference tables, snapshots and reports."""
