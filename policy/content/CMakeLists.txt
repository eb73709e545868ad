room(content USES rules)
