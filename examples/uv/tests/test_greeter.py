import unittest

from greeter import greet


class Greet(unittest.TestCase):
    def test_uses_the_first_name(self):
        self.assertEqual(greet("First Last"), "Hello, First!")
