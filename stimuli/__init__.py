"""What can be shown and played, with no window in sight. Start with scene.py.

Tasks describe the screen as plain data (scene.py, geometry.py). hardware/window.py has that turned
into images by painter.py and typesetting.py.
"""
