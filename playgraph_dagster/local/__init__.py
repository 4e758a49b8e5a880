"""Real servers on this machine, and the traffic that the demo sends to them."""
