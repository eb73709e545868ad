room(admin USES http net report sources state)
