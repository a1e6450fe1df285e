"""One module for each way in which audio comes in or results go out."""
