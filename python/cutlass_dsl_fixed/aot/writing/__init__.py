"""Writing the output folder: the libraries, the files for build systems, and replacing them all together."""
