"""The operator's console: one web page from which a study's visits are started and steered.

Three processes take part. The *server* (server.py) serves the page (page/). It changes nothing in a
study itself, but starts an ordinary gazebias command as a *job* (jobs.py). When that command is
`run`, it tells the server what happens (feed.py) through a *link* (link.py). The session needs
neither the server nor the page.
"""
