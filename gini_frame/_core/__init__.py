"""What every door shares: the inputs and their rules, errors, and the formulas."""
