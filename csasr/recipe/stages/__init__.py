"""One module for each stage, with a function `run(config, work)`."""
