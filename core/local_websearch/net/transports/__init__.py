"""What puts one request on the wire. Each module loads its library, so import it late."""
