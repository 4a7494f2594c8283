# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: BookTrip
description: Books a car, a hotel and a flight, or none of them.
input: Trip
output: { car: string, hotel: string, flight: string }
instanceId: trip-${ input.tripId }

types:
  Trip:
    tripId: string
    traveller: email
    destination: string

errors:
  SoldOut: { supplier: string }

activities:
  bookCar: &booking
    description: Gives the supplier's booking reference.
    input: Trip
    output: string
    retry: { attempts: 2, delay: 10s }
  bookHotel: *booking
  bookFlight: *booking
  cancelCar: &cancellation
    input: string
    retry: { attempts: 3, delay: 1m }
  cancelHotel: *cancellation
  cancelFlight: *cancellation

# The body is a saga: if it does not finish, the bookings made so far are cancelled, last first.
steps:
  - call: bookCar
    with: ${ input }
    as: car
    compensate:
      - call: cancelCar
        with: ${ car }

  - call: bookHotel
    with: ${ input }
    as: hotel
    compensate:
      - call: cancelHotel
        with: ${ hotel }

  - call: bookFlight
    with: ${ input }
    as: flight
    compensate:
      - call: cancelFlight
        with: ${ flight }

  - return:
      car: ${ car }
      hotel: ${ hotel }
      flight: ${ flight }
