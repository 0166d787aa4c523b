"""Everything that speaks to GitHub: its API, its event payloads and the job's runner."""
