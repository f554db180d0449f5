"""Reading snapshots from npz, npy, HDF5, MATLAB and CSV files."""
