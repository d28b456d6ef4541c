-- How fresh and how complete is today's data?
SELECT * FROM data_health;
