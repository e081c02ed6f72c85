"""The recipe and the experiments of the fault-prone filtering thesis."""
