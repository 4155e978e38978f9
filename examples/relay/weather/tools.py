SAMPLE_READINGS = {"lisbon": 25, "oslo": 9, "singapore": 31}


def temperature(city: str) -> str:
    """The temperature in a city. These are fixed sample readings, not today's weather."""
    celsius = SAMPLE_READINGS.get(city.strip().lower())
    if celsius is None:
        return f"There is no reading for {city}. There are readings for: {', '.join(SAMPLE_READINGS)}."
    return f"{celsius} °C"
