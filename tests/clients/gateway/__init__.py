"""Holds the gateway to clients, types and schemas that other people wrote."""
