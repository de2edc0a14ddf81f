"""The compiled loop between the engine and its robots: it takes orders from mailboxes, plays, and posts to them.

A mailbox may be written by a hostile process at any moment. So each value is read once and checked, and no address or
size comes from there.
"""
