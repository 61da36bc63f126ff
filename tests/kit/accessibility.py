"""An automatic accessibility check of a page in a real browser, by axe-core."""

from axe_playwright_python.sync_playwright import Axe


def accessibility_faults(tab, within=None):
    """A line for each element that breaks a rule of WCAG 2.2 AA or of best practice. `within` is a CSS selector."""
    options = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
    violations = Axe().run(tab, within, options).response["violations"]
    return [
        f"{rule['id']} at {' '.join(node['target'])}: {node['failureSummary']}"
        for rule in violations
        for node in rule["nodes"]
    ]
