//! Values and failures crossing into and out of Java.

use std::ops::Range;

use jni::objects::{JByteArray, JObjectArray, JString, JThrowable};
use jni::sys::{self, jint, jsize};
use jni::{Env, EnvUnowned, JValue, Outcome, jni_sig, jni_str};
use postern_client::Body;
use postern_protocol::{Code, Error};

pub type Strings<'local> = JObjectArray<'local, JString<'local>>;

pub enum Failure {
    Refused(Error),
    /// Mostly a Java exception that is already pending, such as a lack of memory.
    Jni(jni::errors::Error),
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::Jni(error)
    }
}

/// Runs the body of a native method. An error or a panic becomes a `NativeException`.
#[inline]
pub fn guarded<'local, T: Default>(
    mut unowned: EnvUnowned<'local>,
    body: impl FnOnce(&mut Env<'local>) -> Result<T>,
) -> T {
    let error = match unowned.with_env(body).into_outcome() {
        Outcome::Ok(value) => return value,
        Outcome::Err(Failure::Refused(error)) => error,
        Outcome::Err(Failure::Jni(cause)) => Code::Internal.because(format!("a JNI call failed: {cause}")),
        Outcome::Panic(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
            Code::Internal.because(format!("a fault in Postern's native library: {}", text.unwrap_or("unknown")))
        }
    };
    // If this fails too, Java has the exception that made it fail.
    drop(unowned.with_env(|env| throw(env, &error)).into_outcome());
    T::default()
}

#[cold]
fn throw(env: &mut Env<'_>, error: &Error) -> jni::errors::Result<()> {
    if env.exception_check() {
        return Ok(());
    }
    let text = JString::from_str(env, &error.text)?;
    let arguments = [JValue::Int(error.code as jint), JValue::Object(&text)];
    let exception =
        env.new_object(jni_str!("io/postern/jms/NativeException"), jni_sig!("(ILjava/lang/String;)V"), &arguments)?;
    let exception = env.cast_local::<JThrowable<'_>>(exception)?;
    env.throw(exception)
}

fn functions<'env>(env: &'env Env<'_>) -> &'env sys::JNINativeInterface__1_2 {
    // SAFETY: an `Env` points at a live function table, of a version later than 1.2.
    unsafe { &(**env.get_raw()).v1_2 }
}

/// A string, or none for null. One that is not Unicode is refused with `code`, and never altered.
pub fn optional_text(env: &Env<'_>, string: &JString<'_>, code: Code) -> Result<Option<String>> {
    if string.is_null() {
        return Ok(None);
    }
    // SAFETY: the string is a live reference, and the buffer has room for all of it.
    let units = unsafe {
        let length = (functions(env).GetStringLength)(env.get_raw(), string.as_raw());
        let mut units = vec![0; length as usize];
        (functions(env).GetStringRegion)(env.get_raw(), string.as_raw(), 0, length, units.as_mut_ptr());
        units
    };
    Ok(Some(
        String::from_utf16(&units)
            .map_err(|_| code.because("the text has an unpaired surrogate, so it is not Unicode"))?,
    ))
}

/// A string, with null as the empty one.
pub fn text(env: &Env<'_>, string: &JString<'_>, code: Code) -> Result<String> {
    optional_text(env, string, code).map(Option::unwrap_or_default)
}

pub fn texts(env: &mut Env<'_>, array: &Strings<'_>) -> Result<Vec<String>> {
    (0..array.len(env)?)
        .map(|index| {
            let element = array.get_element(env, index)?;
            let text = text(env, &element, Code::Configuration);
            env.delete_local_ref(element);
            text
        })
        .collect()
}

pub fn new_strings<'local>(env: &mut Env<'local>, texts: &[impl AsRef<str>]) -> Result<Strings<'local>> {
    let array = JObjectArray::<JString<'_>>::new(env, texts.len(), JString::null())?;
    for (index, text) in texts.iter().enumerate() {
        let element = JString::from_str(env, text)?;
        array.set_element(env, index, &element)?;
        env.delete_local_ref(element);
    }
    Ok(array)
}

/// A byte array that holds these parts, one after another.
#[inline]
pub fn new_bytes<'local>(env: &mut Env<'local>, parts: &[&[u8]]) -> Result<JByteArray<'local>> {
    let length = jsize::try_from(parts.iter().map(|part| part.len()).sum::<usize>());
    let length = length.map_err(|_| Code::Limit.because("the result is too long for a Java array"))?;
    // SAFETY: the array is new and not null, and the parts fill it exactly.
    unsafe {
        let array = (functions(env).NewByteArray)(env.get_raw(), length);
        if array.is_null() {
            return Err(jni::errors::Error::JavaException.into());
        }
        let mut offset = 0;
        for part in parts {
            (functions(env).SetByteArrayRegion)(
                env.get_raw(),
                array,
                offset,
                part.len() as jsize,
                part.as_ptr().cast(),
            );
            offset += part.len() as jsize;
        }
        Ok(JByteArray::from_raw(env, array))
    }
}

/// Part of a Java byte array, which is copied straight to where it is wanted.
pub struct Region<'a, 'local> {
    env: &'a Env<'local>,
    array: &'a JByteArray<'local>,
    offset: usize,
    length: usize,
}

impl<'a, 'local> Region<'a, 'local> {
    #[inline]
    pub fn new(env: &'a Env<'local>, array: &'a JByteArray<'local>, offset: jint, length: jint) -> Result<Self> {
        // SAFETY: the array is a live reference, and not null.
        let size =
            if array.is_null() { 0 } else { unsafe { (functions(env).GetArrayLength)(env.get_raw(), array.as_raw()) } };
        if offset < 0 || length < 0 || length > size - offset {
            return Err(Code::Internal.because("a range is outside its array").into());
        }
        Ok(Self { env, array, offset: offset as usize, length: length as usize })
    }
}

impl Body for Region<'_, '_> {
    fn length(&self) -> usize {
        self.length
    }

    #[inline]
    fn append_to(&self, range: Range<usize>, out: &mut Vec<u8>) {
        assert!(range.end <= self.length);
        if range.is_empty() {
            return;
        }
        out.reserve(range.len());
        let (start, count) = ((self.offset + range.start) as jsize, range.len() as jsize);
        // SAFETY: the range is within the array, so the call cannot fail, and it fills the room that was reserved.
        unsafe {
            let room = out.spare_capacity_mut().as_mut_ptr().cast();
            (functions(self.env).GetByteArrayRegion)(self.env.get_raw(), self.array.as_raw(), start, count, room);
            out.set_len(out.len() + range.len());
        }
    }
}
