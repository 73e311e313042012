"""The only code that opens sockets: the guard, HTTP clients and the browsers' gateway."""
