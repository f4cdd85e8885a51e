"""skyweft beside its peers, in speed and in error. `./dev bench` runs it."""
