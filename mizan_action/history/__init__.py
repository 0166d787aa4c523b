"""The default branch's past runs: storing them on the branch mizan-results, finding drift, and the dashboard."""
