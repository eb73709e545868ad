room(migrations USES rules)
