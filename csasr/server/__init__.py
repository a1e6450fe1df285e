"""`csasr serve`: live calls over the protocols that telephony stacks speak."""
