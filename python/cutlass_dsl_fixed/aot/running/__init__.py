"""Running a spec: its processes, and the compile of each kernel for each arch."""
