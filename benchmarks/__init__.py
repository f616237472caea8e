"""Speed, memory and scores on real galaxies. docs/results.md gives each command and its latest figures."""
