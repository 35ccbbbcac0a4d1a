//! The native methods of `io.postern.jms.Native`.

use std::cell::RefCell;
use std::task::Poll;
use std::time::Duration;

use jni::objects::{JByteArray, JClass, JLongArray, JString};
use jni::{Env, EnvUnowned};
use postern_client::{Body, Machine, Mode, Received, Sent, Ticket, Url, Wait};
use postern_protocol::{Code, Cursor, Destination, Kind, Source, Tag, spelling};

use crate::java::{Region, Result, Strings, guarded, new_bytes, new_strings, optional_text, text, texts};
use crate::{connections, encoding, log, poller};

/// The longest that a call blocks, and so the longest that Java goes without seeing an interrupt.
const SLICE: Duration = Duration::from_millis(10);

/// Declares native methods by their Java names. Each body runs [`guarded`], and returns a [`Result`].
macro_rules! natives {
    (<$local:lifetime> $(fn $name:ident($env:tt $(, $argument:ident: $type:ty)*) -> $result:ty $body:block)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("Java_io_postern_jms_Native_", stringify!($name)))]
            extern "system" fn call<$local>(env: EnvUnowned<$local>, _: JClass<$local> $(, $argument: $type)*) -> $result {
                guarded(env, |$env| $body)
            }
        };
    )*};
}

fn url(env: &mut Env<'_>, url: &JString<'_>, options: &Strings<'_>) -> Result<Url> {
    let options: Vec<_> =
        texts(env, options)?.as_chunks().0.iter().map(|[name, value]| (name.clone(), value.clone())).collect();
    Ok(Url::parse(&text(env, url, Code::Configuration)?, &options)?)
}

fn destination(kind: i32, name: &str) -> Result<Destination<'_>> {
    let kind = u8::try_from(kind).ok().and_then(Kind::from_byte);
    Ok(Destination {
        kind: kind.ok_or_else(|| Code::InvalidDestination.because("there is no such kind of destination"))?,
        name,
    })
}

/// Makes a call that has no answer.
fn tell<T>(connection: i64, call: impl FnOnce(&mut Machine) -> postern_protocol::Result<T>) -> Result<T> {
    Ok(connections::get(connection)?.with(call)?)
}

/// Makes a call whose ticket Java awaits next.
fn ask(connection: i64, call: impl FnOnce(&mut Machine) -> postern_protocol::Result<Ticket>) -> Result<i64> {
    Ok(connections::get(connection)?.ask(call)? as i64)
}

#[inline]
fn waiting<T>(waiter: i64, timeout: Duration, call: impl FnOnce(Wait<'_>) -> T) -> T {
    if waiter == 0 { call(Wait::Block(timeout.min(SLICE))) } else { call(Wait::Register(&poller::waker(waiter))) }
}

thread_local! {
    static HEAD: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

natives! { <'local>
    fn options(env, address: JString<'local>, overrides: Strings<'local>) -> Strings<'local> {
        let values = url(env, &address, &overrides)?.options.values();
        new_strings(env, &values.iter().flat_map(|(name, value)| [*name, value]).collect::<Vec<_>>())
    }

    fn nearest(env, name: JString<'local>, known: Strings<'local>) -> JString<'local> {
        let (name, known) = (text(env, &name, Code::Configuration)?, texts(env, &known)?);
        let nearest = spelling::nearest(&name, known.iter().map(String::as_str));
        Ok(nearest.map(|nearest| JString::from_str(env, nearest)).transpose()?.unwrap_or_default())
    }

    fn connect(env, address: JString<'local>, overrides: Strings<'local>) -> i64 {
        Ok(connections::open(url(env, &address, &overrides)?)?)
    }

    fn free(_, connection: i64) -> () {
        connections::free(connection);
        Ok(())
    }

    fn check(_, connection: i64) -> () {
        Ok(connections::get(connection)?.check()?)
    }

    fn poll(env) -> JLongArray<'local> {
        let ids = poller::poll();
        let array = JLongArray::new(env, ids.len())?;
        array.set_region(env, 0, &ids)?;
        Ok(array)
    }

    fn wakePoller(_) -> () {
        poller::post(None);
        Ok(())
    }

    fn takeLog(env) -> Strings<'local> {
        new_strings(env, &log::take())
    }

    fn await(env, connection: i64, ticket: i64, waiter: i64) -> JByteArray<'local> {
        let connection = connections::get(connection)?;
        match waiting(waiter, SLICE, |wait| connection.outcome(ticket as Ticket, wait))? {
            Poll::Ready(reply) => new_bytes(env, &[&encoding::reply(reply)]),
            Poll::Pending => Ok(JByteArray::default()),
        }
    }

    fn abandon(_, connection: i64, ticket: i64) -> () {
        connections::get(connection).iter().for_each(|it| it.with(|machine| machine.abandon(ticket as Ticket)));
        Ok(())
    }

    fn setClientId(env, connection: i64, id: JString<'local>) -> i64 {
        let id = text(env, &id, Code::InvalidClientId)?;
        ask(connection, |machine| machine.set_client_id(&id))
    }

    fn start(_, connection: i64) -> () {
        tell(connection, Machine::start)
    }

    fn stop(_, connection: i64) -> i64 {
        ask(connection, Machine::stop)
    }

    fn close(_, connection: i64) -> i64 {
        ask(connection, Machine::close)
    }

    fn directory(_, connection: i64) -> i64 {
        ask(connection, Machine::directory)
    }

    fn createTemporary(_, connection: i64, kind: i32) -> i64 {
        let kind = destination(kind, "")?.kind;
        ask(connection, |machine| machine.create_temporary(kind))
    }

    fn deleteTemporary(env, connection: i64, kind: i32, name: JString<'local>) -> i64 {
        let name = text(env, &name, Code::InvalidDestination)?;
        let temporary = destination(kind, &name)?;
        ask(connection, |machine| machine.delete_temporary(temporary))
    }

    fn unsubscribe(env, connection: i64, name: JString<'local>) -> i64 {
        let name = text(env, &name, Code::InvalidDestination)?;
        ask(connection, |machine| machine.unsubscribe(&name))
    }

    fn browse(env, connection: i64, kind: i32, name: JString<'local>, selector: JString<'local>, cursor: i64) -> i64 {
        let (name, selector) = (text(env, &name, Code::InvalidDestination)?, text(env, &selector, Code::InvalidSelector)?);
        let queue = destination(kind, &name)?;
        let cursor = u64::try_from(cursor).ok().map(|tag| Cursor { tag: Tag(tag), chunk: None });
        ask(connection, |machine| machine.browse(queue, &selector, cursor))
    }

    fn openSession(_, connection: i64, mode: i32) -> i32 {
        let modes = [Mode::Transacted, Mode::Auto, Mode::Client, Mode::DupsOk, Mode::Individual];
        let mode = *modes.get(mode as usize).ok_or_else(|| Code::Internal.because("there is no such session mode"))?;
        Ok(tell(connection, |machine| machine.open_session(mode))? as i32)
    }

    fn closeSession(_, connection: i64, session: u32) -> i64 {
        ask(connection, |machine| machine.close_session(session))
    }

    fn openProducer(env, connection: i64, kind: i32, name: JString<'local>) -> i64 {
        let name = text(env, &name, Code::InvalidDestination)?;
        let destination = destination(kind, &name)?;
        ask(connection, |machine| machine.open_producer(destination))
    }

    fn send(
        env, connection: i64, session: u32, head: JByteArray<'local>, head_length: i32,
        body: JByteArray<'local>, body_offset: i32, body_length: i32, is_async: bool
    ) -> i64 {
        let (head, body) = (Region::new(env, &head, 0, head_length)?, Region::new(env, &body, body_offset, body_length)?);
        let connection = connections::get(connection)?;
        let sent = HEAD.with_borrow_mut(|copy| {
            copy.clear();
            head.append_to(0..head.length(), copy);
            connection.send(session, copy, &body, !is_async)
        });
        Ok(match sent? {
            Sent::Complete => 0,
            Sent::Confirming(ticket) => ticket as i64,
            Sent::Retry(ticket) => -(ticket as i64),
        })
    }

    fn openConsumer(
        env, connection: i64, session: u32, kind: i32, name: JString<'local>,
        selector: JString<'local>, subscription: JString<'local>, flags: i32
    ) -> i64 {
        let (name, selector) = (text(env, &name, Code::InvalidDestination)?, text(env, &selector, Code::InvalidSelector)?);
        let subscription = optional_text(env, &subscription, Code::InvalidDestination)?;
        let (destination, subscription) = (destination(kind, &name)?, subscription.as_deref());
        let [durable, shared, no_local] = [1, 2, 4].map(|flag| flags & flag != 0);
        let source = Source { destination, selector: &selector, subscription, durable, shared, no_local };
        ask(connection, |machine| machine.open_consumer(session, source))
    }

    fn closeConsumer(_, connection: i64, consumer: u32) -> i64 {
        ask(connection, |machine| machine.close_consumer(consumer))
    }

    fn listen(_, connection: i64, consumer: u32, listening: bool) -> () {
        tell(connection, |machine| machine.listen(consumer, listening))
    }

    fn receive(
        env, connection: i64, session: u32, consumer: u32, consumed: bool, timeout_micros: i64, waiter: i64
    ) -> JByteArray<'local> {
        let (connection, timeout) = (connections::get(connection)?, Duration::from_micros(timeout_micros.max(0) as u64));
        let Poll::Ready(Received::Message(delivery)) = waiting(waiter, timeout, |wait| connection.receive(session, consumer, wait))? else {
            return Ok(JByteArray::default());
        };
        let (fixed, properties) = encoding::envelope(&delivery);
        let array = match properties.is_empty() {
            true => new_bytes(env, &[&fixed, &delivery.bytes]),
            false => new_bytes(env, &[&fixed, &properties, &delivery.bytes]),
        };
        // Only now, so that a message for which Java had no memory is not acknowledged.
        match array {
            Ok(_) if consumed => _ = connection.consumed(session),
            Ok(_) => {}
            Err(_) => connection.with(|machine| machine.refuse_last(session)),
        }
        array
    }

    fn wake(_, connection: i64, session: u32) -> () {
        connections::get(connection).iter().for_each(|it| it.with(|machine| machine.wake(session)));
        Ok(())
    }

    fn probe(_, connection: i64, consumer: u32) -> i64 {
        ask(connection, |machine| machine.probe(consumer))
    }

    fn consumed(_, connection: i64, session: u32) -> () {
        Ok(connections::get(connection)?.consumed(session)?)
    }

    fn putBack(_, connection: i64, session: u32) -> () {
        tell(connection, |machine| machine.put_back(session))
    }

    fn transfer(_, connection: i64, from: u32, consumer: u32, tag: u64, to: u32) -> () {
        tell(connection, |machine| machine.transfer(from, consumer, Tag(tag), to))
    }

    fn acknowledge(_, connection: i64, session: u32) -> i64 {
        ask(connection, |machine| machine.acknowledge(session))
    }

    fn acknowledgeOne(_, connection: i64, session: u32, consumer: u32, tag: u64) -> i64 {
        ask(connection, |machine| machine.acknowledge_one(session, consumer, Tag(tag)))
    }

    fn commit(_, connection: i64, session: u32) -> i64 {
        ask(connection, |machine| machine.commit(session))
    }

    fn rollback(_, connection: i64, session: u32) -> i64 {
        ask(connection, |machine| machine.rollback(session))
    }
}
