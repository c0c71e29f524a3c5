"""GK-ADP: a control node that learns on a live plant."""
