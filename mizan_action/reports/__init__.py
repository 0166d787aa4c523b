"""Renders a run as terminal text, Markdown, JUnit or HTML, and holds what the other features' pages share."""
