"""Each of accuracy, error_rates, speed, reliability and papers is a command with named parts."""
