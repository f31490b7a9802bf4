"""One file of exports per family; `tfcompat.namespaces.table` finds them all and says how to write one."""
