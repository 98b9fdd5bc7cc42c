from . import config

config.RATE = 100
