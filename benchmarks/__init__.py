"""Speed, memory and coverage. Run `python -m benchmarks --help` in the project's folder."""
