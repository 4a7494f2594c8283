# yaml-language-server: $schema=../schemas/scenario.schema.json
test: BookTrip
input: { tripId: t1, traveller: ada@example.com, destination: Lisbon }
mocks:
  bookCar: { returns: car-1 }
  bookHotel: { returns: hotel-1 }
  bookFlight: { returns: flight-1 }

cases:
  - name: everything is available
    expect:
      output: { car: car-1, hotel: hotel-1, flight: flight-1 }
      calls: [bookCar, bookHotel, bookFlight]
      elapsed: 0s

  - name: a supplier that recovers undoes nothing
    mocks:
      bookHotel:
        - { throws: Error, message: bad gateway, times: 1 }
        - { returns: hotel-2 }
    expect:
      output: { car: car-1, hotel: hotel-2, flight: flight-1 }
      calls: [bookCar, bookHotel, bookHotel, bookFlight]
      elapsed: 10s

  - name: no car, so nothing to cancel
    mocks:
      bookCar: { throws: SoldOut, data: { supplier: Example Cars } }
    expect:
      status: Failed
      error: { name: SoldOut, data: { supplier: Example Cars } }
      calls: [bookCar]

  - name: no flight, so the hotel and then the car are cancelled
    mocks:
      bookFlight: { throws: SoldOut, data: { supplier: Example Air } }
      cancelHotel: { takes: 5s }
      cancelCar: { takes: 2s }
    expect:
      status: Failed
      error: { name: SoldOut, data: { supplier: Example Air } }
      calls: [bookCar, bookHotel, bookFlight, { cancelHotel: hotel-1 }, { cancelCar: car-1 }]
      elapsed: 7s

  - name: the car is cancelled even if the hotel cannot be
    mocks:
      bookFlight: { throws: SoldOut, data: { supplier: Example Air } }
      cancelHotel: { throws: Error, message: bad gateway }
    expect:
      status: Failed
      error: { name: CompensationFailed }
      calls: [bookCar, bookHotel, bookFlight, cancelHotel, cancelHotel, cancelHotel, cancelCar]
      elapsed: 3m

  - name: a booking under way when the trip is cancelled is waited for and undone
    mocks:
      bookHotel: { takes: 30s, returns: hotel-1 }
    script:
      - { at: 10s, action: cancel }
    expect:
      status: Cancelled
      calls: [bookCar, bookHotel, { cancelHotel: hotel-1 }, { cancelCar: car-1 }]
      elapsed: 30s
