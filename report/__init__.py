"""What people look at and take away: the report, explanations, the review page and exports."""
