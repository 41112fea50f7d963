"""Kohonen's phonetic map: sound as a path over a map, read as timed phones or as a word."""

from .frames import Frames, analyze
from .phonetic_map import PhoneticMap
from .sound import Sound, read_sound
from .storage import load, save

__all__ = ["Frames", "PhoneticMap", "Sound", "analyze", "load", "read_sound", "save"]
