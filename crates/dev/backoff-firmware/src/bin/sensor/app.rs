use backoff_core::hal::Delay;
use backoff_core::{FastRng, NoClock, Policy, blocking};
use backoff_firmware::{SEED, board, cases};
use cortex_m_semihosting::hprintln;
use embedded_hal::delay::DelayNs;
use embedded_hal::i2c::{Error, ErrorKind, I2c};

use crate::devices::{ADDRESS, BUSY, FlakyBus, READING, Stopwatch, SysTickDelay};

/// The part to copy: it works on any bus and any delay.
fn read_temperature<B: I2c>(
    bus: &mut B,
    address: u8,
    delay: &mut impl DelayNs,
    policy: &Policy,
) -> Result<i16, B::Error> {
    let read = |_| -> Result<i16, B::Error> {
        let mut bytes = [0; 2];
        bus.read(address, &mut bytes)?;
        Ok(i16::from_be_bytes(bytes))
    };
    blocking::retry_on(Delay::new(NoClock, delay), policy, read)
        .when(|error| matches!(error.kind(), ErrorKind::NoAcknowledge(_)))
        .rng(FastRng::with_seed(SEED))
        .call()
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let stopwatch = Stopwatch::default();
    let mut delay = SysTickDelay::new(board::start_millisecond_timer(), &stopwatch);

    for (policy, waits) in cases() {
        // The sensor answers on the last attempt that the policy allows.
        let mut bus = FlakyBus::new(waits, true, &stopwatch);
        assert_eq!(
            read_temperature(&mut bus, ADDRESS, &mut delay, policy),
            Ok(READING)
        );
        hprintln!("sensor: read after the host's waits, {:?}", waits);
    }

    let (policy, waits) = cases().next().expect("there is a case");
    let mut bus = FlakyBus::new(waits, false, &stopwatch);
    assert_eq!(
        read_temperature(&mut bus, ADDRESS, &mut delay, policy),
        Err(BUSY)
    );
    assert_eq!(bus.reads(), waits.len() + 1);

    let mut bus = FlakyBus::new(waits, true, &stopwatch);
    assert_eq!(
        read_temperature(&mut bus, !ADDRESS, &mut delay, policy),
        Err(ErrorKind::Bus)
    );
    assert_eq!(bus.reads(), 1);
    hprintln!("sensor: a spent limit and a bus fault each returned their error");

    board::pass()
}

#[panic_handler]
fn fail(panic: &core::panic::PanicInfo<'_>) -> ! {
    board::fail(panic)
}
