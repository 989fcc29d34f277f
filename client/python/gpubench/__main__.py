from ._programs import client

client()
