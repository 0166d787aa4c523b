"""The rules that `mizan validate` applies to manifests and cases."""
