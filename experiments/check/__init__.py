"""The rig check, `gazebias check`, which tests a lab's equipment. Start with run.py."""
