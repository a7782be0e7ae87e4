-- gini_frame: put back the setting that 00_start.sql changed.

SET enable_macro_dependencies =
    coalesce(getvariable('_gini_dependencies'), current_setting('enable_macro_dependencies'));
RESET VARIABLE _gini_dependencies;
