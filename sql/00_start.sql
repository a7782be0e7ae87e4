-- gini_frame: have DuckDB note which macro calls which, until 99_finish.sql.
--
-- Otherwise EXPORT DATABASE can write a macro before one that it calls, and IMPORT DATABASE fails:
-- https://github.com/duckdb/duckdb/issues/20041

SET VARIABLE _gini_dependencies = current_setting('enable_macro_dependencies');
SET enable_macro_dependencies = true;
