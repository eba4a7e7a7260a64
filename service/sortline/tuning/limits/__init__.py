"""Meeting limits, and certifying that they hold on new rows. `meet` is the way in."""
