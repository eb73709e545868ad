room(runtime USES admin home server supervisor)
